# From the top of the checkout: docker build --file ops/Dockerfile --tag sleet .
ARG BASE=debian:13-slim

FROM ${BASE} AS build
WORKDIR /src
# A layer of its own, so that a changed source does not install the compilers again.
COPY ops/lib/common.sh ops/lib/
RUN bash -ec 'source ops/lib/common.sh; need_build_packages'
COPY . .
RUN ops/deb

FROM ${BASE}
# Not a bind mount, with which buildah's cache misses a change of the package.
COPY --from=build /src/build/sleet_*.deb /mnt/
# The package knows its libraries. redis-server is only for `sleet demo`.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /mnt/sleet_*.deb redis-server \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*
USER 65532:65532
ENV SLEET_HTTP=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["sleet"]
CMD ["run", "temperature"]
