# From the repository's root: docker build -f deploy/Dockerfile --target runtime -t tilewire .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
# A package to use in place of compiling one, such as build/packages/tilewire_0.1.0_amd64.deb.
ARG PACKAGE=
WORKDIR /src
COPY scripts/setup scripts/
RUN [ -n "$PACKAGE" ] || scripts/setup package
COPY . .
RUN set -e; \
    if [ -z "$PACKAGE" ]; then scripts/package; PACKAGE=$(echo build/packages/tilewire_*.deb); fi; \
    cp "$PACKAGE" /tilewire.deb; \
    dpkg-deb --field /tilewire.deb Depends >/depends

FROM ${BASE} AS runtime
EXPOSE 7470 7471 9470 9471
HEALTHCHECK --interval=5s --timeout=5s --start-period=30s \
  CMD tilewire health --server 127.0.0.1:7470 2>/dev/null || tilewire health --worker 127.0.0.1:7471
ENTRYPOINT ["tilewire"]
# The libraries have a layer of their own, which outlasts a change to the program.
COPY --from=build /depends /tmp/
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get satisfy -y --no-install-recommends "$(cat /tmp/depends)" \
 && rm -r /tmp/depends /var/lib/apt/lists/*
COPY --from=build /tilewire.deb /tmp/
# A named volume takes its owner from the folder that it covers.
RUN groupadd --gid 7470 tilewire \
 && useradd --uid 7470 --gid 7470 --home-dir /var/lib/tilewire --shell /usr/sbin/nologin tilewire \
 && dpkg --install /tmp/tilewire.deb && rm /tmp/tilewire.deb \
 && install -d -o tilewire -g tilewire /run/tilewire /var/lib/tilewire /models \
 && cd /etc/tilewire && mkdir credentials && cd credentials \
 && install -d -o tilewire -g tilewire . authority server worker client
USER 7470:7470

FROM build AS nvrtc
RUN XDG_CACHE_HOME=/opt scripts/setup cuda

# Adds NVIDIA's run-time compiler. The container toolkit supplies the driver.
FROM runtime AS cuda
COPY --from=nvrtc /opt/tilewire /opt/tilewire
ENV XDG_CACHE_HOME=/opt NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM runtime
