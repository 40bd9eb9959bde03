import { Banner } from './banner.tsx'

export function Refusal({ error }: { error: string | undefined }) {
  if (error === undefined) return null
  return (
    <Banner tone="error">
      <p className="as-written">{error}</p>
    </Banner>
  )
}
