"""No module of ssdgate imports itself through others: not late, and not for types alone."""

import graphlib

import grimp


def test_there_is_no_import_circle():
    graph = grimp.build_graph("ssdgate", "plugins", "fixtures", "suites", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 200
