"""Builds the model that the service runs. Run it again with another rate while the service is up.

python build_model.py 0.05
jgraph install-jars && mvn compile dependency:copy-dependencies
java --add-modules=jdk.incubator.vector -cp 'target/classes:target/dependency/*' Service payment.jgm 8080 &
curl http://127.0.0.1:8080/payment/200000/25 http://127.0.0.1:8080/metrics
"""

import sys

import jgraph as jg

graph = jg.Graph()
loan, years = (graph.placeholder("float64", [], name=name) for name in ("loan", "years"))
rate = graph.constant(float(sys.argv[1]), dtype="float64")
payment = loan * (rate / 12.0) / (1.0 - (1.0 + rate / 12.0) ** (-12.0 * years))

model = jg.compile(graph, feeds={"loan": loan, "years": years}, fetches={"payment": payment, "rate": rate})
model.save("payment.jgm")  # The file is replaced in one step, so the service never reads half of it.
