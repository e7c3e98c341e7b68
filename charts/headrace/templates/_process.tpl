{{/* The flags of a service, and the volumes that they name, from (list $ TARGET SERVICES). */}}
{{- define "headrace.process" -}}
{{- $root := first . -}}
{{- $target := index . 1 -}}
{{- $services := last . -}}
{{- $s := get $services $target -}}
{{- $v := $root.Values -}}
{{- $name := include "headrace.name" $root -}}

{{- $flags := dict
  "target" $target "migrate" false "data-dir" "/tmp/headrace" "metrics-addr" ":9464"
  "http-addr" "127.0.0.1:8080" "grpc-addr" "127.0.0.1:9090" "drain-timeout" (printf "%ds" (int $v.shutdown.drainSeconds))
  "internal-tls-cert" "/etc/headrace/internal-tls/tls.crt" "internal-tls-key" "/etc/headrace/internal-tls/tls.key"
  "internal-tls-ca" "/etc/headrace/internal-tls/ca.crt" -}}
{{- $volumes := dict "internal-tls" (dict "secret" (dict "secretName" ($s.tlsSecret | default (printf "%s-%s-tls" $name $target)))) -}}
{{- $files := dict -}}
{{- if $s.flag -}}
{{- $_ := set $flags "internal-addr" ":9091" -}}
{{- end -}}
{{- range without $s.calls $target -}}
{{- $_ := set $flags (get $services .).flag (printf "%s:9091" (include "headrace.host" (list $root .))) -}}
{{- end -}}
{{- if has "database-url" $s.reads -}}
{{- $_ := set $files "database-ca" $v.postgresql.ca -}}
{{- end -}}

{{- if eq $target "gateway" -}}
{{- $flags = merge (dict "http-addr" ":8080" "grpc-addr" ":9090") $flags -}}
{{- if or $v.publicTLS.existingSecret $v.publicTLS.issuerRef -}}
{{- $_ := set $volumes "public-tls" (dict "secret" (dict "secretName" ($v.publicTLS.existingSecret | default (printf "%s-public-tls" $name)))) -}}
{{- $_ = set $flags "tls-cert" "/etc/headrace/public-tls/tls.crt" -}}
{{- $_ = set $flags "tls-key" "/etc/headrace/public-tls/tls.key" -}}
{{- end -}}

{{- else if eq $target "model-gateway" -}}
{{- $_ := set $flags "model" $v.models.default -}}
{{- if $v.models.prices -}}
{{- $_ = set $volumes "prices" (dict "configMap" (dict "name" (printf "%s-prices" $name))) -}}
{{- $_ = set $flags "model-prices" "/etc/headrace/prices/prices.yaml" -}}
{{- end -}}

{{- else if eq $target "retrieval" -}}
{{- $own := printf "http://%s:6334" (include "headrace.host" (list $root "qdrant")) -}}
{{- $_ := set $flags "qdrant-url" ($v.evaluation.enabled | ternary $own $v.qdrant.url) -}}

{{- else if eq $target "code-sandbox" -}}
{{- $_ := set $flags "sandbox-required" true -}}
{{- $_ = set $flags "sandbox-cache-dir" "/var/cache/headrace/packages" -}}

{{- else if eq $target "executor" -}}
{{- $own := printf "s3://headrace?endpoint=http://%s:8333" (include "headrace.host" (list $root "s3")) -}}
{{- $_ := set $flags "blob-url" ($v.evaluation.enabled | ternary $own $v.s3.url) -}}
{{- range $flag, $file := dict "nats-ca" $v.nats.ca "nats-creds" $v.nats.creds -}}
{{- if $file.existingSecret -}}
{{- $_ = set $files $flag $file -}}
{{- $_ = set $flags $flag (printf "/etc/headrace/%s/%s" $flag $file.key) -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{- /* Only the one key is mounted, since such a Secret often holds a server's private key too. */ -}}
{{- range $volume, $file := $files -}}
{{- if $file.existingSecret -}}
{{- $_ := set $volumes $volume (dict "secret" (dict "secretName" $file.existingSecret "items" (list (dict "key" $file.key "path" $file.key)))) -}}
{{- end -}}
{{- end -}}

{{- $args := list "serve" -}}
{{- range $flag, $value := mergeOverwrite (deepCopy $v.settings) ($s.settings | default dict) $flags -}}
{{- /* toJson keeps a large number out of exponent form. The kubelet would expand $(NAME), and reads $$ as $. */ -}}
{{- $text := kindIs "slice" $value | ternary (join "," $value) (kindIs "string" $value | ternary $value (toJson $value)) -}}
{{- if $text -}}
{{- $args = append $args (printf "--%s=%s" $flag (replace "$" "$$" $text)) -}}
{{- end -}}
{{- end -}}
{{- if eq $target "code-sandbox" -}}
{{- $args = append $args "--sandbox-advertise-addr=[$(POD_IP)]:9091" -}}
{{- end -}}
{{- toYaml (dict "args" $args "volumes" $volumes) -}}
{{- end }}

{{/* GOMEMLIMIT, from a service's values. The schema admits a limit in Mi or Gi. */}}
{{- define "headrace.goMemory" -}}
{{- $limit := .resources.limits.memory -}}
{{- $mebibytes := mulf (regexFind "^[0-9.]+" $limit) (hasSuffix "Gi" $limit | ternary 1024 1) -}}
{{- div (mul (int $mebibytes) .goMemoryPercent) 100 }}MiB
{{- end }}
