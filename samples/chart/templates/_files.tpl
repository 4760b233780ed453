{{- /*
Fills .files, by ConfigMap key, with what `kubectl tcaplus pack -R proto` takes: the files that declare a table, and
what they import. RPC files stay out, and so their imports need not be there.
*/}}
{{- define "tables.files" }}
{{- $tree := dict }}
{{- $litter := `(^|/)(\.[_#.]|~\$|\.Trash|(\.(git|hg|jj|svn|history|idea|ipynb_checkpoints|vs|vscode|AppleDouble)|__MACOSX|@eaDir)/)|_(BACKUP|BASE|LOCAL|REMOTE)_[0-9]{3,}\.[^./]*$` }}
{{- range $path, $_ := .root.Files.Glob "proto/**" }}
{{- if and (regexMatch `(?i)\.proto$` $path) (not (regexMatch $litter $path)) }}
{{- $text := $.root.Files.Get $path }}
{{- /* Without comments, and without the zeros of UTF-16. */}}
{{- $code := regexReplaceAll `("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|//[^\n]*|/\*(?s:.*?)\*/` (replace "\x00" "" $text) "$1 " }}
{{- $file := dict "path" $path "text" $text "code" $code }}
{{- /* A key cannot hold "/", so "__" stands for it. */}}
{{- $_ := set $file "key" (trimPrefix "proto/" $path | replace "/" "__") }}
{{- $stem := regexReplaceAll `\.[^.]*$` $file.key "" }}
{{- $_ := set $tree $stem (append (get $tree $stem | default list) $file) }}
{{- end }}
{{- end }}
{{- range $tree }}
{{- range . }}
{{- /* A copy of the options file declares the key's option as a string, and sets nothing. */}}
{{- $code := regexReplaceAll `\bstring\s+tcaplus_primary_key` (lower .code) "" }}
{{- $isBinary := and (contains "\x00" .text) (not (or (hasPrefix "\xff\xfe" .text) (hasPrefix "\xfe\xff" .text))) }}
{{- if or $isBinary (regexMatch `tcaplus_primary_key|\boption\b[^=;{]*\btcaplus` $code) }}
{{- include "tables.take" (dict "file" . "tree" $tree "files" $.files) }}
{{- end }}
{{- end }}
{{- end }}
{{- if not .files }}
{{- fail "no file in proto/ declares a table" }}
{{- end }}
{{- end }}

{{- /* Adds .file to .files, and then what it imports from .tree. */}}
{{- define "tables.take" }}
{{- $taken := get .files .file.key }}
{{- if and $taken (ne $taken.path .file.path) }}
{{- fail (printf "%s and %s would both be the key %s; rename one" $taken.path .file.path .file.key) }}
{{- else if not $taken }}
{{- if or (not (regexMatch `^[-._a-zA-Z0-9]{1,253}$` .file.key)) (regexMatch `^proto/(.*__.*/|.*/.*__|.*_/)` .file.path) }}
{{- fail (printf "%s cannot become a ConfigMap key; use letters, digits, '-', '.' and '_', but no '__' or '_/'" .file.path) }}
{{- end }}
{{- $_ := set .files .file.key .file }}
{{- $builtIn := `^google/protobuf/(any|api|descriptor|duration|empty|field_mask|source_context|struct|timestamp|type|wrappers)\.proto$` }}
{{- range regexFindAll `\bimport\s*(public|weak)?(\s*("[^"\n]*"|'[^'\n]*'))+` .file.code -1 }}
{{- $path := regexReplaceAll `^[^"']*|["']\s*` . "" | replace `\\` "/" | clean }}
{{- if not (regexMatch $builtIn $path) }}
{{- $stem := regexReplaceAll `\.[^./]*$` $path "" }}
{{- range get $.tree (replace "/" "__" $stem) | default (get $.tree (base $stem)) | default list }}
{{- include "tables.take" (dict "file" . "tree" $.tree "files" $.files) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
