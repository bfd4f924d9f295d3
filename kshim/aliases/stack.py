"""`kshim.stack` is another name for `kshim.core.stack`."""

from kshim.core.hosts import HOSTS
from kshim.core.stack import *

FORMS = {name: host.form for name, host in HOSTS.items()}
PACKAGES = {name: host.package for name, host in HOSTS.items()}
