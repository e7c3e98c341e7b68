package testenv

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// MySQL starts a MySQL server that lasts until the test ends. Its user app has this password and every privilege.
// It returns "mysql://app@127.0.0.1:PORT/test".
func MySQL(t testing.TB, password string) string {
	t.Helper()
	program, addr, dir := Program(t, "mysqld"), FreeAddr(t), t.TempDir()
	_, port, _ := net.SplitHostPort(addr)
	setUp := fmt.Sprintf("CREATE DATABASE test;\nCREATE USER app IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO app;\n", password)
	require(t, os.WriteFile(filepath.Join(dir, "init.sql"), []byte(setUp), 0o600))
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd, config.DBName = "tcp", addr, "app", password, "test"
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	require(t, err)
	db := sql.OpenDB(connector)
	defer db.Close()

	args := []string{
		"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--skip-log-bin", "--performance-schema=OFF", "--secure-file-priv=NULL",
		"--innodb-buffer-pool-size=32M", "--innodb-redo-log-capacity=8M", "--innodb-doublewrite=OFF", "--innodb-flush-method=nosync", "--innodb-use-native-aio=OFF",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	server := &process{program: program, dir: dir, quit: syscall.SIGKILL, ready: db.PingContext}
	if out, err := server.command(t.Context(), program, append(args, "--initialize-insecure")...).CombinedOutput(); err != nil {
		t.Fatalf("mysqld --initialize-insecure: %v\n%s", err, out)
	}
	server.args = args
	server.args = append(server.args, "--bind-address="+loopback, "--port="+port, "--socket=mysql.sock", "--mysqlx=OFF", "--init-file="+filepath.Join(dir, "init.sql"))
	require(t, server.start(t.Context()))
	t.Cleanup(server.stop)
	return "mysql://app@" + addr + "/test"
}
