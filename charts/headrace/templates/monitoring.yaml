{{- $m := .Values.monitoring }}
{{- if $m.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "headrace.metadata" (list . "monitoring" "") | nindent 2 }}
    {{- with $m.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  namespaceSelector:
    matchNames: {{ list .Release.Namespace .Values.sandbox.namespace | compact | uniq | toJson }}
  selector:
    matchLabels:
      {{- omit (include "headrace.selector" (list . "any") | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 6 }}
  endpoints:
    - {port: metrics, path: /metrics, interval: {{ $m.serviceMonitor.interval }}}
{{- end }}
{{- if $m.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "headrace.metadata" (list . "monitoring" "") | nindent 2 }}
    {{- with $m.alerts.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if $m.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "headrace.metadata" (list . "monitoring" "dashboard") | nindent 2 }}
    {{- with $m.dashboard.labels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  headrace.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
