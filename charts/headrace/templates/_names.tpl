{{/* The prefix of every name. It leaves room for the longest suffix within 63 characters. */}}
{{- define "headrace.name" -}}
{{- $name := contains "headrace" .Release.Name | ternary .Release.Name (printf "%s-headrace" .Release.Name) -}}
{{- $name = .Values.fullnameOverride | default $name | replace "." "-" -}}
{{- if gt (len $name) 36 -}}
{{- $name = printf "%s-%s" (trunc 29 $name | trimSuffix "-") (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{/* These take (list $ COMPONENT). */}}
{{- define "headrace.selector" -}}
app.kubernetes.io/name: headrace
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "headrace.labels" -}}
{{ include "headrace.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "headrace.namespace" -}}
{{- $root := first . -}}
{{- eq (last .) "code-sandbox" | ternary $root.Values.sandbox.namespace "" | default $root.Release.Namespace -}}
{{- end }}

{{- define "headrace.host" -}}
{{ include "headrace.name" (first .) }}-{{ last . }}.{{ include "headrace.namespace" . }}.svc.{{ (first .).Values.clusterDomain }}
{{- end }}

{{/* An object's name, namespace and labels, from (list $ COMPONENT SUFFIX). The suffix is the component if omitted. */}}
{{- define "headrace.metadata" -}}
{{- $component := slice . 0 2 -}}
name: {{ printf "%s-%s" (include "headrace.name" (first .)) (last .) | trimSuffix "-" }}
namespace: {{ include "headrace.namespace" $component | quote }}
labels:
  {{- include "headrace.labels" $component | nindent 2 }}
{{- end }}

{{/* Takes (list $ IMAGE). */}}
{{- define "headrace.image" -}}
{{- $image := last . -}}
{{- if $image.digest -}}
image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
{{- else -}}
image: {{ printf "%s:%s" $image.repository ($image.tag | default (first .).Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end }}

{{/* Each service's values, over the defaults and with its row of the topology. */}}
{{- define "headrace.services" -}}
{{- $all := dict -}}
{{- range $target, $row := .Files.Get "files/topology.yaml" | fromYaml -}}
{{- $_ := set $all $target (mergeOverwrite (deepCopy $.Values.defaults) (deepCopy (get $.Values.services $target | default dict)) $row) -}}
{{- end -}}
{{- toYaml $all -}}
{{- end }}

{{/* The security context of a pod that meets the `restricted` standard. It takes the user's id. */}}
{{- define "headrace.podSecurity" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ . }}
  runAsGroup: {{ . }}
  fsGroup: {{ . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "headrace.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* Where a pod may run, from (list $ VALUES), with a service's values or the defaults. */}}
{{- define "headrace.placement" -}}
{{- $fields := pick (last .) "nodeSelector" "tolerations" "affinity" "priorityClassName" -}}
{{- range $field, $value := set $fields "imagePullSecrets" (first .).Values.imagePullSecrets }}
{{- with $value }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}
