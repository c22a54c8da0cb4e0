ARG BASE
FROM ${BASE}
RUN install-packages golang-go gopls

# A new container would spend its first quarter of a minute on the standard library. The runner links
# this cache into its own. It is a cache for the runner's flags only, so they are the same here.
ENV XREPOTEST_GO_CACHE=/opt/go-build
COPY warm-cache /tmp/
RUN GOCACHE=$XREPOTEST_GO_CACHE sh /tmp/warm-cache -gcflags=all=-dwarf=false && rm -rf /tmp/* /root/.config
