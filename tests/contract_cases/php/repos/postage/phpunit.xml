<phpunit bootstrap="missing.php" failOnRisky="true"/>
