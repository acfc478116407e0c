"""Networks that JAX exports, checked and timed. `./dev jax-models` is the way in."""
