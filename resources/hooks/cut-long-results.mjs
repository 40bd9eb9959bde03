// Keeps one long tool result from filling the model's context. MAX_RESULT_CHARACTERS sets the limit.
const LIMIT = Number(process.env.MAX_RESULT_CHARACTERS) || 20_000

/** @type {import('sluice-mcp/hooks').OnResponse} */
export const onResponse = ({ result }, { request }) => {
  if (request.method !== 'tools/call') return
  for (const item of result?.content ?? []) {
    if (item.text === undefined || item.text.length <= LIMIT) continue
    const kept = item.text.slice(0, LIMIT).replace(/[\uD800-\uDBFF]$/, '')
    item.text = `${kept}\n[${item.text.length - kept.length} more characters were cut. Ask for less.]`
  }
}
