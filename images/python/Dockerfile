ARG BASE
FROM ${BASE}
RUN install-packages python3 python3-coverage python3-pip python3-pylsp python3-pytest python3-venv
