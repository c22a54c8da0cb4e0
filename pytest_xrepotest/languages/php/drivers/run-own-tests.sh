# ARGUMENT...: runs the repository's PHPUnit, or else the system's, which knows nothing of the repository's autoloader.
# An old commit is not to fail on what PHP has deprecated since.
settings='-d error_reporting=E_ALL&~E_DEPRECATED -d memory_limit=-1 -d zend.assertions=1 -d display_errors=1 -d log_errors=0'
settings="$settings ${XREPOTEST_PHP_OPTIONS:-}"
[ ! -f vendor/phpunit/phpunit/phpunit ] || exec php $settings vendor/phpunit/phpunit/phpunit "$@"
exec php $settings -d auto_prepend_file=vendor/autoload.php "$(command -v phpunit || echo phpunit)" "$@"
