{{- range $id, $c := include "headrace.credentials" . | fromYaml }}
{{- if $c.own }}
{{- $component := hasPrefix "sandbox-" $id | ternary "code-sandbox" "credentials" }}
{{- $stored := include "headrace.stored" (list (include "headrace.namespace" (list $ $component)) $c.secret) | fromYaml }}
{{- $old := get $stored $id | trim }}
{{- $previous := $.Values.previousEncryptionKeys }}
{{- if and (eq $id "encryption-key") $old $c.value (ne $old (trim $c.value)) (not $previous.existingSecret) (not (contains $old $previous.value)) }}
{{- fail (printf "encryptionKey.value would replace the key in the Secret %s, which the database needs; put that key in previousEncryptionKeys" $c.secret) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "headrace.metadata" (list $ $component $id) | nindent 2 }}
  {{- if eq $id "encryption-key" }}
  annotations:
    # The database outlives the release, and opens with no other key.
    helm.sh/resource-policy: keep
  {{- end }}
data:
  {{ $id }}: {{ $c.value | default (get $stored $id) | default (include "headrace.random" $) | b64enc | quote }}
{{- end }}
{{- end }}
