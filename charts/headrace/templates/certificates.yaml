{{- /* A service proves who it is by the name TARGET.headrace.internal, as a client and as a server. */}}
{{- $name := include "headrace.name" . }}
{{- $targets := include "headrace.services" . | fromYaml }}
{{- if eq .Values.internalTLS.source "generated" }}
{{- $stored := include "headrace.stored" (list .Release.Namespace (printf "%s-authority" $name)) | fromYaml }}
{{- $ca := dict }}
{{- if $stored }}
{{- $ca = buildCustomCert (get $stored "tls.crt" | b64enc) (get $stored "tls.key" | b64enc) }}
{{- else }}
{{- $ca = genCAWithKey (printf "%s authority" $name) 3650 (genPrivateKey "ecdsa") }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "headrace.metadata" (list . "authority") | nindent 2 }}
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $ca.Cert }}
  tls.key: {{ b64enc $ca.Key }}
{{- range $target, $_ := $targets }}
{{- $pair := include "headrace.stored" (list (include "headrace.namespace" (list $ $target)) (printf "%s-%s-tls" $name $target)) | fromYaml }}
{{- if ne (get $pair "ca.crt") $ca.Cert }}
{{- $identity := printf "%s.headrace.internal" $target }}
{{- $made := genSignedCertWithKey $identity nil (list $identity) 1825 $ca (genPrivateKey "ecdsa") }}
{{- $pair = dict "tls.crt" $made.Cert "tls.key" $made.Key }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "headrace.metadata" (list $ $target (printf "%s-tls" $target)) | nindent 2 }}
type: kubernetes.io/tls
data:
  ca.crt: {{ b64enc $ca.Cert }}
  tls.crt: {{ get $pair "tls.crt" | b64enc }}
  tls.key: {{ get $pair "tls.key" | b64enc }}
{{- end }}
{{- end }}
