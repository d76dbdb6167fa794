from .catenary import CatenaryRun as CatenaryRun
from .catenary import read_catenary as read_catenary
from .manifest import ManifestEntry as ManifestEntry
from .manifest import read_manifest as read_manifest
from .models import load as load
from .models import save as save
from .recording import Recording as Recording
from .signals import read_signal as read_signal
