from railfault.cli import main

raise SystemExit(main())
