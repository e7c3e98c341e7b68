{{- /* Rules between values, which the schema cannot put into words. */}}
{{- $v := .Values }}
{{- $credentials := include "headrace.credentials" . | fromYaml }}
{{- if $v.evaluation.enabled }}
{{- if or $v.postgresql.url.value $v.postgresql.url.existingSecret $v.nats.url.value $v.nats.url.existingSecret $v.s3.url $v.qdrant.url }}
{{- fail "evaluation.enabled brings its own stores; turn it off to use the url of postgresql, nats, s3 or qdrant" }}
{{- end }}
{{- end }}
{{- range $id, $path := dict "database-url" "postgresql.url" "nats-url" "nats.url" }}
{{- if not (hasKey $credentials $id) }}
{{- fail (printf "set %s.value or %s.existingSecret, or try the chart with values-evaluation.yaml" $path $path) }}
{{- end }}
{{- end }}
{{- if ne (hasKey $credentials "s3-access-key-id") (hasKey $credentials "s3-secret-access-key") }}
{{- fail "set both s3.accessKeyId and s3.secretAccessKey, or neither" }}
{{- end }}
{{- if not (or $v.sandbox.userNamespace $v.sandbox.runtimeClassName) }}
{{- fail "the sandbox needs sandbox.userNamespace or sandbox.runtimeClassName" }}
{{- end }}
{{- if and (eq $v.internalTLS.source "certManager") $v.sandbox.namespace (ne ($v.internalTLS.issuerRef.kind | default "") "ClusterIssuer") }}
{{- fail "with sandbox.namespace, internalTLS.issuerRef must be a ClusterIssuer, since an Issuer serves one namespace" }}
{{- end }}
{{- if and $v.publicTLS.issuerRef (or $v.publicTLS.existingSecret (not $v.publicTLS.dnsNames)) }}
{{- fail "publicTLS.issuerRef needs publicTLS.dnsNames, and takes the place of publicTLS.existingSecret" }}
{{- end }}
{{- if and (eq $v.dueRuns.scaler "keda") (not $v.dueRuns.prometheusURL) }}
{{- fail "dueRuns.scaler keda needs dueRuns.prometheusURL" }}
{{- end }}
{{- range $target, $s := include "headrace.services" . | fromYaml }}
{{- if gt (int $s.autoscaling.minReplicas) (int $s.autoscaling.maxReplicas) }}
{{- fail (printf "the autoscaling.minReplicas of %s is above its maxReplicas" $target) }}
{{- end }}
{{- if and (eq $target "executor") (ne $v.dueRuns.scaler "none") (not $s.autoscaling.enabled) }}
{{- fail "dueRuns.scaler needs the executor's autoscaling.enabled" }}
{{- end }}
{{- if ne (eq $v.internalTLS.source "existing") (not (empty $s.tlsSecret)) }}
{{- fail (printf "services.%s.tlsSecret and internalTLS.source existing need each other" $target) }}
{{- end }}
{{- end }}
