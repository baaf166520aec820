// Command build compiles the agent into a folder: go run ./build FOLDER.
//
// With a module proxy a plain `go build` does as well. This one prefers Debian's copy of
// gorilla/websocket, so it needs no network, and it writes nothing beside the sources.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	websocket  = "github.com/gorilla/websocket"
	debianCopy = "/usr/share/gocode/src/" + websocket
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./build FOLDER")
	}
	if err := build(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func build(folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	workspace, hint := "off", "; with no module proxy, install Debian's golang-github-gorilla-websocket-dev"
	if _, err := os.Stat(debianCopy); err == nil {
		workspace, hint = filepath.Join(folder, "go.work"), ""
		if err := writeWorkspace(workspace); err != nil {
			return err
		}
	}
	// Without paths and commit ids in it, the program is the same in every checkout.
	// An output that ends in a separator gets the module's name, with .exe where that is needed.
	output := folder + string(filepath.Separator)
	if err := runGo(workspace, "build", "-trimpath", "-buildvcs=false", "-o", output, "."); err != nil {
		return fmt.Errorf("go build: %w%s", err, hint)
	}
	return nil
}

func writeWorkspace(path string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	sources, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := runGo(path, "work", "init", sources); err != nil {
		return err
	}
	return runGo(path, "work", "edit", "-replace", websocket+"@v1.5.0="+debianCopy)
}

func runGo(workspace string, arguments ...string) error {
	command := exec.Command("go", arguments...)
	command.Env = append(os.Environ(), "GOWORK="+workspace)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command.Run()
}
