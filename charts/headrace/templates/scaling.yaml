{{- define "headrace.scaleDown" -}}
scaleDown:
  stabilizationWindowSeconds: 300
  policies: [{type: Percent, value: 25, periodSeconds: 60}]
{{- end }}

{{- $due := .Values.dueRuns }}
{{- range $target, $s := include "headrace.services" . | fromYaml }}
{{- $me := list $ $target }}
{{- $name := printf "%s-%s" (include "headrace.name" $) $target }}
{{- $scaler := eq $target "executor" | ternary $due.scaler "none" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "headrace.metadata" $me | nindent 2 }}
spec:
  maxUnavailable: {{ toJson $s.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "headrace.selector" $me | nindent 6 }}
{{- if eq $scaler "keda" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "headrace.metadata" $me | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ $name }}}
  minReplicaCount: {{ $s.autoscaling.minReplicas }}
  maxReplicaCount: {{ $s.autoscaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        {{- include "headrace.scaleDown" $ | nindent 8 }}
  triggers:
    - type: cpu
      metricType: Utilization
      metadata: {value: {{ quote $s.autoscaling.cpuPercent }}}
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: {{ quote $due.prometheusURL }}
        # Every executor reports the whole queue, so a sum would count it once for each.
        query: {{ printf "max(headrace_runs_due{namespace=%q,service=%q})" $.Release.Namespace $name | quote }}
        threshold: {{ int $due.perReplica | quote }}
      {{- with $due.authenticationRef }}
      authenticationRef: {{ toJson . }}
      {{- end }}
{{- else if $s.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "headrace.metadata" $me | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ $s.autoscaling.minReplicas }}
  maxReplicas: {{ $s.autoscaling.maxReplicas }}
  behavior:
    {{- include "headrace.scaleDown" $ | nindent 4 }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $s.autoscaling.cpuPercent }}}
    {{- if eq $scaler "hpa" }}
    - type: External
      external:
        metric:
          name: headrace_runs_due
          selector:
            matchLabels: {{ $due.matchLabels | default (dict "service" $name) | toJson }}
        target: {type: AverageValue, averageValue: {{ int $due.perReplica | quote }}}
    {{- end }}
{{- end }}
{{- end }}
