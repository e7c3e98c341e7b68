{{- range $target, $s := include "headrace.services" . | fromYaml }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "headrace.metadata" (list $ $target) | nindent 2 }}
spec:
  # Headless: a caller connects to every pod and spreads its calls, where a cluster IP would pin it to one.
  clusterIP: None
  selector:
    {{- include "headrace.selector" (list $ $target) | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
    {{- if $s.flag }}
    - {name: internal, port: 9091, targetPort: internal}
    {{- end }}
{{- end }}
{{- $secure := or .Values.publicTLS.existingSecret .Values.publicTLS.issuerRef }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "headrace.metadata" (list . "api" "") | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "headrace.selector" (list . "gateway") | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.httpPort }}, targetPort: http, appProtocol: {{ if $secure }}https{{ else }}http{{ end }}}
    - {name: grpc, port: {{ .Values.service.grpcPort }}, targetPort: grpc, appProtocol: {{ if $secure }}https{{ else }}kubernetes.io/h2c{{ end }}}
