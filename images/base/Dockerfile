# Debian 13: the official slim image, or the same system bootstrapped from its packages.
ARG DEBIAN
FROM ${DEBIAN}
ENV LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive
COPY install-packages /usr/local/bin/
RUN chmod 755 /usr/local/bin/install-packages && install-packages ca-certificates
# Each container starts with a copy of /etc, and the links to certificates are most of its entries.
RUN mv /etc/ssl/certs /var/lib/ssl-certs && ln -s ../../var/lib/ssl-certs /etc/ssl/certs
