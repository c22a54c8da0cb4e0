# An agent's programs in /opt/agent, which its containers borrow, and the proxy that is their only way out.
ARG BASE
FROM ${BASE}
ARG PACKAGES
ARG INSTALL
COPY host-ca.crt /tmp/
RUN install-packages tinyproxy-bin $PACKAGES && mkdir -p /opt/agent/bin \
    && export SSL_CERT_FILE=/tmp/host-ca.crt PIP_CERT=/tmp/host-ca.crt NODE_EXTRA_CA_CERTS=/tmp/host-ca.crt \
    && sh -ec "$INSTALL" && chmod -R a+rX /opt/agent && rm -rf /tmp/* /root/.cache /root/.npm
