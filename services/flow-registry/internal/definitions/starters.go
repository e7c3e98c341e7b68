package definitions

import (
	"context"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/starters"
)

// ListStarters implements FlowService.
func (s *FlowServer) ListStarters(context.Context, *registryv1.ListStartersRequest) (*registryv1.ListStartersResponse, error) {
	list := &registryv1.ListStartersResponse{}
	for _, one := range starters.All() {
		starter := &registryv1.Starter{Name: one.Name, Title: one.Title, Description: one.Description}
		for _, file := range one.Files() {
			if file.Path == one.Name+".yaml" {
				starter.Text = file.Text
			} else {
				starter.Files = append(starter.Files, &flowv1.Source{Filename: file.Path, Text: file.Text})
			}
		}
		list.Starters = append(list.Starters, starter)
	}
	return list, nil
}
