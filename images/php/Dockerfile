ARG BASE
FROM ${BASE}
# Neither coverage extension is loaded by default: each run names the one that it uses.
RUN install-packages php-cli php-mbstring php-xml php-bcmath php-pcov php-xdebug phpunit composer unzip \
    && phpdismod pcov xdebug
# Debian's settings are for a server: they hide deprecations and skip assertions. A shell must show what a verdict sees.
RUN printf 'memory_limit = 512M\nlog_errors = 0\nerror_reporting = -1\n' >"$(php -r 'echo php_ini_loaded_file();')"
