{{- $v := .Values }}
{{- $services := include "headrace.services" . | fromYaml }}
{{- $credentials := include "headrace.credentials" . | fromYaml }}
{{- range $target, $s := $services }}
{{- $me := list $ $target }}
{{- $sandbox := eq $target "code-sandbox" }}
{{- $process := include "headrace.process" (list $ $target $services) | fromYaml }}
{{- $read := dict }}
{{- range $s.reads }}{{ if hasKey $credentials . }}{{ $_ := set $read . (get $credentials .) }}{{ end }}{{ end }}
{{- $envFrom := $s.envFrom | default list }}
{{- if and (eq $target "model-gateway") $v.models.existingSecret }}
{{- $envFrom = prepend $envFrom (dict "secretRef" (dict "name" $v.models.existingSecret)) }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "headrace.metadata" $me | nindent 2 }}
  {{- with ($s.serviceAccount).annotations }}
  annotations: {{ toJson . }}
  {{- end }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "headrace.metadata" $me | nindent 2 }}
spec:
  {{- if not $s.autoscaling.enabled }}
  replicas: {{ $s.replicas }}
  {{- end }}
  # Callers find a new pod by DNS, so an old one stays until cached answers have had time to expire.
  minReadySeconds: 30
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      {{- include "headrace.selector" $me | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "headrace.labels" $me | fromYaml) $s.podLabels | toYaml | nindent 8 }}
      annotations:
        # A process reads these once, so a change must replace the pod.
        checksum/inputs: {{ list $read (hasKey $process.volumes "prices" | ternary $v.models.prices "") | toJson | sha256sum | quote }}
        {{- with $s.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "headrace.name" $ }}-{{ $target }}
      # After the drain, runs are released, traces are sent and stores are closed.
      terminationGracePeriodSeconds: {{ add $v.shutdown.preStopSeconds $v.shutdown.drainSeconds 15 }}
      {{- include "headrace.podSecurity" 65532 | nindent 6 }}
      {{- if and $sandbox $v.sandbox.userNamespace }}
      hostUsers: false
      {{- end }}
      {{- if and $sandbox $v.sandbox.runtimeClassName }}
      runtimeClassName: {{ quote $v.sandbox.runtimeClassName }}
      {{- end }}
      {{- include "headrace.placement" (list $ $s) | indent 6 }}
      topologySpreadConstraints:
        {{- range $key, $when := dict "kubernetes.io/hostname" $s.spread.nodes "topology.kubernetes.io/zone" $s.spread.zones }}
        - topologyKey: {{ $key }}
          maxSkew: 1
          whenUnsatisfiable: {{ $when }}
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "headrace.selector" $me | nindent 14 }}
        {{- end }}
      containers:
        - name: headrace
          {{- include "headrace.image" (list $ ($sandbox | ternary $v.sandbox.image $v.image)) | nindent 10 }}
          args:
            {{- toYaml $process.args | nindent 12 }}
          env:
            - {name: GOMEMLIMIT, value: {{ include "headrace.goMemory" $s }}}
            {{- if $sandbox }}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- end }}
            {{- if hasKey $process.volumes "database-ca" }}
            - {name: PGSSLROOTCERT, value: /etc/headrace/database-ca/{{ $v.postgresql.ca.key }}}
            {{- end }}
            {{- range $read }}
            {{- include "headrace.variable" . | nindent 12 }}
            {{- end }}
            {{- with $s.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with $envFrom }}
          envFrom: {{ toJson . }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 9464}
            {{- if $s.flag }}
            - {name: internal, containerPort: 9091}
            {{- else }}
            - {name: http, containerPort: 8080}
            - {name: grpc, containerPort: 9090}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop: {sleep: {seconds: {{ $v.shutdown.preStopSeconds }}}}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson $s.resources }}
          securityContext:
            {{- include "headrace.containerSecurity" $ | nindent 12 }}
            {{- if $sandbox }}
            {{- if $v.sandbox.userNamespace }}
            procMount: Unmasked
            {{- end }}
            seccompProfile: {{ toJson $v.sandbox.seccompProfile }}
            {{- with $v.sandbox.appArmorProfile }}
            appArmorProfile: {{ toJson . }}
            {{- end }}
            {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $sandbox }}
            - {name: cache, mountPath: /var/cache/headrace}
            {{- end }}
            {{- range $volume, $_ := $process.volumes }}
            - {name: {{ $volume }}, mountPath: /etc/headrace/{{ $volume }}, readOnly: true}
            {{- end }}
            {{- with $s.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {sizeLimit: 2Gi}}
        {{- if $sandbox }}
        - {name: cache, emptyDir: {sizeLimit: {{ $v.sandbox.cacheSize }}}}
        {{- end }}
        {{- range $volume, $source := $process.volumes }}
        - {{ set $source "name" $volume | toJson }}
        {{- end }}
        {{- with $s.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
{{- with $v.models.prices }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "headrace.metadata" (list $ "model-gateway" "prices") | nindent 2 }}
data:
  prices.yaml: {{ toJson . }}
{{- end }}
