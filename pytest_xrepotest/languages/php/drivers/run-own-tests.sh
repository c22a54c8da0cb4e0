# ARGUMENT...: runs the repository's PHPUnit, or else the system's, which knows nothing of the repository's autoloader.
settings='-d memory_limit=-1 -d zend.assertions=1 -d display_errors=1 -d log_errors=0'
[ ! -f vendor/phpunit/phpunit/phpunit ] || exec php $settings vendor/phpunit/phpunit/phpunit "$@"
exec php $settings -d auto_prepend_file=vendor/autoload.php "$(command -v phpunit || echo phpunit)" "$@"
