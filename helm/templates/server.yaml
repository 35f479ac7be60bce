{{- $server := .Values.server }}
{{- $files := $server.signingKeys }}
{{- $keyPaths := list }}
{{- range $server.signingKeys }}
{{- $keyPaths = append $keyPaths (printf "/etc/gfxkiln/%s" .) }}
{{- end }}
{{- $env := dict
  "GFXKILN_HOME" "/var/lib/gfxkiln"
  "GFXKILN_PORT" $server.port
  "GFXKILN_LOG_JSON" "true"
  "GFXKILN_ANONYMOUS_READ" $server.anonymousRead
  "GFXKILN_SIGNING_KEY_FILE" (join "," $keyPaths)
  "GFXKILN_DB_URL" .Values.postgres.url
  "GFXKILN_DB_USER" .Values.postgres.user
  "GFXKILN_S3_ENDPOINT" .Values.s3.endpoint
  "GFXKILN_S3_PUBLIC_ENDPOINT" .Values.s3.publicEndpoint
  "GFXKILN_S3_BUCKET" .Values.s3.bucket
  "GFXKILN_S3_REGION" .Values.s3.region
  "GFXKILN_KAFKA_BOOTSTRAP" .Values.kafka.bootstrap
  "GFXKILN_KAFKA_EVENTS_TOPIC" .Values.kafka.eventsTopic
  "GFXKILN_KAFKA_REQUESTS_TOPIC" .Values.kafka.requestsTopic }}
{{- if .Values.keda.enabled }}
{{- $_ := set $env "GFXKILN_POOLS" (keys .Values.pools | sortAlpha | join ",") }}
{{- end }}
{{- if .Values.kafka.properties }}
{{- $files = append $files "kafka.properties" }}
{{- $_ := set $env "GFXKILN_KAFKA_PROPERTIES_FILE" "/etc/gfxkiln/kafka.properties" }}
{{- end }}
{{- if $server.registryLogins }}
{{- $files = append $files "config.json" }}
{{- $_ := set $env "DOCKER_CONFIG" "/etc/gfxkiln" }}
{{- end }}
{{- if include "gfxkiln.authority" . }}
{{- $files = append $files "ca.crt" }}
{{- end }}
{{- $account := .Values.serviceAccount.name }}
{{- with .Values.serviceAccount.annotations }}
{{- $account = $account | default (printf "%s-server" $.Release.Name) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote $account }}
  labels: {{- include "gfxkiln.serverLabels" $ | nindent 4 }}
  annotations: {{- toYaml . | nindent 4 }}
---
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-server
  labels: {{- include "gfxkiln.serverLabels" . | nindent 4 }}
spec:
  replicas: {{ $server.replicas }}
  selector:
    matchLabels: {{- include "gfxkiln.serverLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "gfxkiln.serverLabels" . | nindent 8 }}
    spec:
      {{- include "gfxkiln.placement" (list . $server) | nindent 6 }}
      {{- with $account }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      # The pod's pause process then reaps what a killed tool leaves behind.
      shareProcessNamespace: true
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "gfxkiln.serverLabels" . | nindent 14 }}
      securityContext:
        {{- include "gfxkiln.user" 10001 | nindent 8 }}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/opt/gfxkiln/bin/gfxkiln, serve]
          env:
            {{- include "gfxkiln.podEnv" (list . $env $server.env) | trim | nindent 12 }}
            {{- range list "admin-token" "worker-token" "db-password" "s3-access-key" "s3-secret-key" }}
            - name: GFXKILN_{{ . | upper | replace "-" "_" }}
              valueFrom:
                secretKeyRef: {name: {{ quote $.Values.secret }}, key: {{ . }}{{ if hasPrefix "s3-" . }}, optional: true{{ end }}}
            {{- end }}
          ports:
            - {name: http, containerPort: {{ $server.port }}}
          startupProbe:
            httpGet: {path: /q/health/live, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /q/health/live, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /q/health/ready, port: http}
            timeoutSeconds: 5
          lifecycle:
            # Time for the Service to stop sending requests here.
            preStop:
              sleep: {seconds: 5}
          resources: {{- toYaml $server.resources | nindent 12 }}
          securityContext: {{- include "gfxkiln.noPrivileges" . | nindent 12 }}
          volumeMounts:
            - {name: home, mountPath: /var/lib/gfxkiln}
            - {name: tmp, mountPath: /tmp}
            {{- if $.Values.configMap }}
            - {name: data, mountPath: /etc/gfxkiln-data, readOnly: true}
            {{- end }}
            - {name: secrets, mountPath: /etc/gfxkiln, readOnly: true}
      volumes:
        - name: home
          emptyDir: {sizeLimit: {{ $server.scratch }}}
        - name: tmp
          emptyDir: {}
        {{- with $.Values.configMap }}
        - name: data
          configMap: {name: {{ quote . }}}
        {{- end }}
        - name: secrets
          secret:
            secretName: {{ quote .Values.secret }}
            defaultMode: 288  # 0440
            items:
              {{- range $files }}
              - {key: {{ quote . }}, path: {{ quote . }}}
              {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "gfxkiln.serverLabels" . | nindent 4 }}
spec:
  selector: {{- include "gfxkiln.serverLabels" . | nindent 4 }}
  ports:
    - {name: http, port: {{ $server.port }}, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}-server
  labels: {{- include "gfxkiln.serverLabels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "gfxkiln.serverLabels" . | nindent 6 }}
