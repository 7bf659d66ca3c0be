"""Builds vision graphs and runs them on a Tilewire cluster, with NumPy arrays in and out.

import tilewire as tw

gx, gy = tw.sobel_3x3(tw.input("grey", "u8"))
graph = tw.Graph({"edges": tw.threshold(tw.magnitude(gx, gy), value=100)})
with tw.local() as cluster:
    edges = cluster.run(graph, grey)["edges"]
"""

from . import aio as aio
from . import ops as ops
from ._client import Client as Client
from ._client import connect as connect
from ._client import local as local
from ._formats import DETECTION as DETECTION
from ._formats import KEYPOINT as KEYPOINT
from ._formats import Spec as Spec
from ._graph import Graph as Graph
from ._graph import load as load
from ._nodes import Feedback as Feedback
from ._nodes import NodeOptions as NodeOptions
from ._nodes import Value as Value
from ._nodes import feedback as feedback
from ._nodes import input as input
from ._nodes import node as node
from ._nodes import op as op
from ._options import Guarantee as Guarantee
from ._options import NodeResult as NodeResult
from ._options import PlanOptions as PlanOptions
from ._options import Result as Result
from ._options import Status as Status
from ._options import StreamOptions as StreamOptions
from ._options import Verdict as Verdict
from ._plan import Plan as Plan
from ._rpc import Credentials as Credentials
from ._stream import Stream as Stream
from .errors import *  # noqa: F403
from .ops import *  # noqa: F403
