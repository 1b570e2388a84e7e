"""Python builds a recurrent model, Java trains it, and Python reads the result from the same Session.

javac -cp "$(jgraph classpath)" -d classes Trainer.java
python train.py
"""

import jpype
import numpy as np

import jgraph as jg
from jgraph import ops

graph = jg.Graph()
series = graph.placeholder("float32", [None, None], name="series")  # [time, batch]
target = graph.placeholder("float32", [None], name="target")
memory, gain = graph.variable(0.1, name="memory"), graph.variable(0.1, name="gain")

states = ops.scan(lambda state, x: ops.tanh(memory * state + gain * x), series, ops.zeros_like(series[0]))
loss = ops.reduce_mean(ops.square(states[-1] - target), name="loss")
jg.train.minimize(loss, jg.train.Adam(0.03), name="train")

jg.jvm.start(classpath=["classes"])
with jg.Session(graph, engine="jvm") as session:
    last_loss = jpype.JClass("Trainer").train(jg.to_java(session), 400)
    print("loss", np.float32(last_loss))
    print("memory", session.run(memory))
    print("gain", session.run(gain))
