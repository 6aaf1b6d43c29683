"""Every learner. The wizard's forms, the command line and the tuner are all built from this."""

from wqdesk.engine.learners.boostforest import BOOSTFOREST, EXTRA_TREES
from wqdesk.engine.learners.boosting import BOOSTING
from wqdesk.engine.learners.forest import FOREST
from wqdesk.engine.learners.kernel_machines import RVM, SVR
from wqdesk.engine.learners.linear import LINEAR, ROBUST_LINE
from wqdesk.engine.learners.network import NETWORK

LEARNERS = {
    learner.key: learner
    for learner in (NETWORK, BOOSTFOREST, FOREST, EXTRA_TREES, BOOSTING, SVR, RVM, LINEAR, ROBUST_LINE)
}
