ARG BASE
FROM ${BASE}
# Neither coverage extension is loaded by default: each run names the one that it uses.
RUN install-packages php-cli php-mbstring php-xml php-bcmath php-pcov php-xdebug phpunit composer unzip \
    && phpdismod pcov xdebug
