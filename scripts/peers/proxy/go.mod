module github.com/headrace-dev/headrace/scripts/peers/proxy

go 1.26.0
