ARG BASE
FROM ${BASE}
# The others are what cgo calls, and the names of ports and protocols that the `net` package reads.
RUN install-packages golang-go gopls gcc g++ libc6-dev pkgconf netbase

# A new container would spend its first quarter of a minute on the standard library. The runner links
# this cache into its own. It is a cache for the runner's flags only, so they are the same here.
ENV XREPOTEST_GO_CACHE=/opt/go-build
COPY warm-cache /tmp/
RUN GOCACHE=$XREPOTEST_GO_CACHE sh /tmp/warm-cache -gcflags=all=-dwarf=false && rm -rf /tmp/* /root/.config
