"""Compiles a call option's implied volatility, and its Greeks at that volatility, in float64.

python build.py
java -cp "$(jgraph classpath)" Quote.java
"""

import math

import jgraph as jg
from jgraph import ops


def call_price(spot, strike, years, rate, volatility):
    """Black and Scholes's formula."""

    def normal_cdf(x):
        return 0.5 * ops.erfc(-x / math.sqrt(2))

    spread = volatility * ops.sqrt(years)
    d1 = (ops.log(spot / strike) + rate * years) / spread + spread / 2.0
    return spot * normal_cdf(d1) - strike * ops.exp(-rate * years) * normal_cdf(d1 - spread)


@jg.custom_gradient
def implied_volatility(price, *market):
    """Bisection alone would differentiate to zero, so the gradient comes from the implicit function theorem."""
    graph = price.graph

    def halve(_, bounds):
        middle = (bounds[0] + bounds[1]) / 2.0
        too_low = call_price(*market, middle) < price
        return [ops.where(too_low, middle, bounds[0]), ops.where(too_low, bounds[1], middle)]

    start = [ops.zeros_like(price), ops.zeros_like(price) + 10.0]
    found, _ = graph.while_loop(start, lambda _, bounds: ops.reduce_any(bounds[1] - bounds[0] > 1e-14), halve)

    def gradient(grad):
        *held, volatility = (ops.identity(x) for x in (*market, found))
        model_price = call_price(*held, volatility)
        (vega,) = graph.add_gradients([model_price], [volatility])
        return [grad / vega, *graph.add_gradients([model_price], held, dx=[-grad / vega])]

    return found, gradient


graph = jg.Graph()
inputs = {
    name: graph.placeholder("float64", [None], name=name) for name in ("price", "spot", "strike", "years", "rate")
}
price, spot, strike, years, rate = inputs.values()
implied = implied_volatility(price, spot, strike, years, rate)

# The Greeks hold the volatility fixed.
volatility = ops.stop_gradient(implied)
value = call_price(spot, strike, years, rate, volatility)
delta, vega, decay, rho = graph.add_gradients([value], [spot, volatility, years, rate])
(gamma,) = graph.add_gradients([delta], [spot])
by_price, by_spot = graph.add_gradients([implied], [price, spot])

outputs = {"volatility": implied, "delta": delta, "gamma": gamma, "vega": vega, "theta": -decay, "rho": rho}
outputs |= {"volatility_by_price": by_price, "volatility_by_spot": by_spot}
jg.compile(graph, feeds=inputs, fetches=outputs).save("option.jgm")
