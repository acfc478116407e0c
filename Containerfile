# For systems that ./dev can't set up. In the checkout, with Podman or Docker:
#
#   podman build -t planish -f Containerfile .
#   podman run --rm -v "$PWD:/planish" -v planish-cache:/root/.cache planish archive
#
# Debian 12 has the oldest C runtime that we build on, so what it makes runs on the most systems.
FROM debian:12
WORKDIR /planish
COPY dev .
RUN ./dev setup
ENTRYPOINT ["./dev"]
