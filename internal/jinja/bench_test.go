package jinja_test

import (
	"testing"

	"github.com/headrace-dev/headrace/internal/jinja"
)

var benchmarks = []struct{ name, src string }{
	{"greeting", "Hello, {{ input.customer.name | upper }}! You have {{ n }} messages."},
	{"report", `{% for user in users | sort(attribute='age') %}{{ loop.index }}. {{ user.name | title }} ({{ user.city }}):
{{ user.tags | join(', ') | default('none', true) }}
{% endfor %}{{ '%.2f' | format(input['items'] | sum(attribute='price')) }} {{ d | tojson }}`},
	{"loop1000", "{% for i in range(1000) %}{{ i * 2 }},{% endfor %}"},
}

func BenchmarkCompile(b *testing.B) {
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				compile(b, c.src)
			}
		})
	}
}

func BenchmarkRender(b *testing.B) {
	scope := sampleScope(b)
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			template := compile(b, c.src)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := template.Render(b.Context(), scope, jinja.Limits{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
