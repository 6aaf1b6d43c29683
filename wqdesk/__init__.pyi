from wqdesk.api import Answer as Answer
from wqdesk.api import Model as Model
from wqdesk.api import Samples as Samples
from wqdesk.api import Setup as Setup
from wqdesk.api import UserError as UserError
from wqdesk.api import WqdeskWarning as WqdeskWarning
from wqdesk.api import grades as grades
from wqdesk.api import load as load
from wqdesk.api import load_setup as load_setup
from wqdesk.api import read as read
from wqdesk.api import select as select
from wqdesk.api import setup as setup
from wqdesk.api import sites as sites
from wqdesk.api import today as today
from wqdesk.api import train as train

__version__: str
