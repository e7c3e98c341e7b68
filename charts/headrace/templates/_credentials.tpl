{{/*
Every credential that is in use: its variable, and the Secret and key that hold it.
`own` marks those whose Secret secrets.yaml makes, from `value` or else at random.
*/}}
{{- define "headrace.credentials" -}}
{{- $v := .Values -}}
{{- $name := include "headrace.name" . -}}
{{- $all := dict -}}
{{- range list
  (list "database-url" "HEADRACE_DATABASE_URL" $v.postgresql.url "store")
  (list "nats-url" "HEADRACE_NATS_URL" $v.nats.url "store")
  (list "s3-access-key-id" "AWS_ACCESS_KEY_ID" $v.s3.accessKeyId "store")
  (list "s3-secret-access-key" "AWS_SECRET_ACCESS_KEY" $v.s3.secretAccessKey "store")
  (list "qdrant-api-key" "HEADRACE_QDRANT_API_KEY" $v.qdrant.apiKey "store")
  (list "encryption-key" "HEADRACE_ENCRYPTION_KEY" $v.encryptionKey "generated")
  (list "admin-key" "HEADRACE_ADMIN_KEY" $v.adminKey "generated")
  (list "sandbox-session-key" "HEADRACE_SANDBOX_SESSION_KEY" $v.sandbox.sessionKey "generated")
  (list "previous-encryption-keys" "HEADRACE_PREVIOUS_ENCRYPTION_KEYS" $v.previousEncryptionKeys "optional")
-}}
{{- $id := first . -}}
{{- $given := index . 2 -}}
{{- $entry := dict "variable" (index . 1) "key" $id -}}
{{- if $given.existingSecret -}}
{{- $_ := set $all $id (merge (dict "secret" $given.existingSecret "key" $given.key) $entry) -}}
{{- else if or $given.value (eq (last .) "generated") -}}
{{- $_ := set $all $id (merge (dict "secret" (printf "%s-%s" $name $id) "own" true "value" $given.value) $entry) -}}
{{- else if and $v.evaluation.enabled (eq (last .) "store") -}}
{{- $_ := set $all $id (set $entry "secret" (printf "%s-evaluation" $name)) -}}
{{- end -}}
{{- end -}}
{{- toYaml $all -}}
{{- end }}

{{/* An item of a container's env, from a credential. */}}
{{- define "headrace.variable" -}}
- name: {{ .variable }}
  valueFrom:
    secretKeyRef: {name: {{ quote .secret }}, key: {{ quote .key }}}
{{- end }}

{{/* The decoded data of a Secret that is in the cluster already, from (list NAMESPACE NAME). */}}
{{- define "headrace.stored" -}}
{{- $data := dict -}}
{{- range $key, $value := (lookup "v1" "Secret" (first .) (last .)).data -}}
{{- $_ := set $data $key (b64dec $value) -}}
{{- end -}}
{{- /* toYaml would drop the last line break of the last value. */ -}}
{{- toJson $data -}}
{{- end }}

{{- define "headrace.random" -}}
{{ randBytes 32 | sha256sum }}
{{- end }}
