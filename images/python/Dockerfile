ARG BASE
FROM ${BASE}
RUN install-packages python3 python3-packaging python3-pylsp python3-venv tzdata
# Tests run in this environment, which has none of Debian's libraries. A repository's layer adds to it or replaces it.
ENV VIRTUAL_ENV=/opt/dependencies/venv PATH=/opt/dependencies/venv/bin:${PATH}
COPY host-ca.crt xrepotest.pth /setup/
RUN python3 -m venv $VIRTUAL_ENV \
    && pip install --quiet --no-cache-dir --cert /setup/host-ca.crt pytest==9.2.0 coverage==7.18.1 uv==0.13.15 \
    && cp $VIRTUAL_ENV/bin/uv /usr/local/bin/ && pip uninstall --quiet --yes uv \
    && install -m 644 /setup/xrepotest.pth $VIRTUAL_ENV/lib/python3*/site-packages/ && rm -r /setup
