package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	apiv1 "github.com/headrace-dev/headrace/gen/headrace/api/v1"
)

const rolesIntroduction = `<!-- Generated from the protos by ` + "`make generate`" + `. DO NOT EDIT. -->

# What each role may call

The server checks each call against these tables. "Operator" means only an admin of the workspace ` + "`default`" + `.
The last column names the resource under which the [audit log](workspaces.md#the-audit-log) records a call.
[Workspaces](workspaces.md#keys-and-roles) describes the roles.
`

// roles returns the page that lists the public methods with their access and audit options.
func roles(files *protoregistry.Files) string {
	tables := map[protoreflect.Name]string{}
	for file := range files.RangeFiles {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				tables[service.Name()] += roleRow(service.Methods().Get(j))
			}
		}
	}
	var page strings.Builder
	page.WriteString(rolesIntroduction)
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if tables[name] != "" {
			fmt.Fprintf(&page, "\n## %s\n\n| Method | admin | editor | approver | viewer | caller | Audited as |\n|---|---|---|---|---|---|---|\n%s", name, tables[name])
		}
	}
	return page.String()
}

func roleRow(method protoreflect.MethodDescriptor) string {
	access := proto.GetExtension(method.Options(), apiv1.E_Access).(*apiv1.Access)
	if len(access.GetRoles()) == 0 {
		return ""
	}
	cells := []string{"`" + string(method.Name()) + "`", "yes", "", "", "", "", ""}
	if access.GetOperator() {
		cells[1] = "operator"
	}
	for i, role := range []string{"editor", "approver", "viewer", "caller"} {
		if slices.Contains(access.GetRoles(), role) {
			cells[2+i] = "yes"
		}
	}
	if resource := proto.GetExtension(method.Options(), apiv1.E_Audit).(*apiv1.Audit).GetResource(); resource != "" {
		cells[6] = "`" + resource + "`"
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}
