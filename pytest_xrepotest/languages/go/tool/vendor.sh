exec go mod vendor
