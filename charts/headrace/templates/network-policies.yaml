{{- /* One component's pods as a rule's peer, from (list $ COMPONENT). */}}
{{- define "headrace.peer" -}}
- namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: {{ include "headrace.namespace" . | quote }}}
  podSelector:
    matchLabels:
      {{- include "headrace.selector" . | nindent 6 }}
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- $services := include "headrace.services" . | fromYaml }}
{{- if $policy.enabled }}
{{- range $target, $s := $services }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "headrace.metadata" (list $ $target) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "headrace.selector" (list $ $target) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- if $s.flag }}
    - ports: [{port: 9091}]
      from:
        {{- range $caller, $other := $services }}
        {{- if has $target $other.calls }}
        {{- include "headrace.peer" (list $ $caller) | nindent 8 }}
        {{- end }}
        {{- end }}
    {{- else }}
    - ports: [{port: 8080}, {port: 9090}]
      {{- with $policy.gatewayFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
    {{- with $policy.metricsFrom }}
    - ports: [{port: 9464}]
      from: {{ toJson . }}
    {{- end }}
  egress:
    # To any address, since a node's own DNS cache is no pod.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- with $s.calls }}
    - ports: [{port: 9091}]
      to:
        {{- range . }}
        {{- include "headrace.peer" (list $ .) | nindent 8 }}
        {{- end }}
    {{- end }}
    {{- if or (get $.Values.settings "otlp-endpoint") (get ($s.settings | default dict) "otlp-endpoint") }}
    - ports: [{port: 4317}, {port: 4318}]
      to: [{namespaceSelector: {}}]
    {{- end }}
    {{- range concat $s.egress $policy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
