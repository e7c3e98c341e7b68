{{- $name := include "headrace.name" . }}
{{- if eq .Values.internalTLS.source "certManager" }}
{{- if not .Values.internalTLS.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "headrace.metadata" (list . "authority" "self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "headrace.metadata" (list . "authority") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }} authority
  secretName: {{ $name }}-issuer
  duration: 87600h
  # With the same key, certificates from before and after a renewal trust each other.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "headrace.metadata" (list . "authority") | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-issuer}
{{- end }}
{{- range $target, $_ := include "headrace.services" . | fromYaml }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "headrace.metadata" (list $ $target) | nindent 2 }}
spec:
  secretName: {{ $name }}-{{ $target }}-tls
  dnsNames: [{{ $target }}.headrace.internal]
  usages: [digital signature, server auth, client auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ $.Values.internalTLS.issuerRef | default (dict "kind" "Issuer" "name" (printf "%s-authority" $name)) | toJson }}
{{- end }}
{{- end }}
{{- with .Values.publicTLS.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "headrace.metadata" (list $ "gateway" "public") | nindent 2 }}
spec:
  secretName: {{ $name }}-public-tls
  dnsNames: {{ toJson $.Values.publicTLS.dnsNames }}
  issuerRef: {{ toJson . }}
{{- end }}
