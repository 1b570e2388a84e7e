from jgraph import files
from jgraph.graph.graph import Graph


def load(path: files.PathLike, tags: object = None) -> Graph:
    graph = Graph()
    graph.import_graph_def(files.read_bytes(path))
    return graph
