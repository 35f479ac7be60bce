{{- $ingress := .Values.ingress }}
{{- if $ingress.enabled -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "gfxkiln.serverLabels" . | nindent 4 }}
  {{- with $ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - {hosts: [{{ quote $ingress.host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          {{- /* Not /q/metrics, which asks for no token. */}}
          {{- range list "/" "/api" "/dashboard" "/assets" "/webjars" "/q/openapi" }}
          - path: {{ . }}
            pathType: {{ eq . "/" | ternary "Exact" "Prefix" }}
            backend:
              service:
                name: {{ $.Release.Name }}
                port: {name: http}
          {{- end }}
{{- end }}
