// Lets an agent rehearse: a tool that is not marked read-only is answered here, and never runs.
const readOnly = new Set()

/** @type {import('sluice-mcp/hooks').Hook} */
module.exports = {
  onRequest({ method, params }) {
    if (method !== 'tools/call' || readOnly.has(params?.name)) return
    const text = `Dry run: ${params?.name} was not called with ${JSON.stringify(params?.arguments ?? {})}.`
    // As an error, since a tool with an output schema may give no other result without structured content.
    return { result: { content: [{ type: 'text', text }], isError: true } }
  },

  onResponse({ result }, { request }) {
    if (request.method !== 'tools/list') return
    const tools = /** @type {{ name: string, annotations?: { readOnlyHint?: boolean } }[]} */ (result?.tools)
    for (const { name, annotations } of tools ?? []) {
      if (annotations?.readOnlyHint) readOnly.add(name)
      else readOnly.delete(name)
    }
  },
}
