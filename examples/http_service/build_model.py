"""Builds the model that the service runs. Run it again with another rate while the service is up.

python build_model.py 0.05
gradle installDist -PjgraphJar="$(jgraph classpath)"
build/install/service/bin/service payment.jgm 8080 &
curl 'http://127.0.0.1:8080/?loan=200000&years=25'
"""

import sys

import jgraph as jg

graph = jg.Graph()
loan, years = (graph.placeholder("float64", [], name=name) for name in ("loan", "years"))
monthly_rate = float(sys.argv[1]) / 12
payment = loan * monthly_rate / (1.0 - (1.0 + monthly_rate) ** (-12.0 * years))

model = jg.compile(
    graph, feeds={"loan": loan, "years": years}, fetches={"payment": payment}, metadata={"rate": sys.argv[1]}
)
model.save("payment.jgm")  # The file is replaced in one step, so the service never reads half of it.
