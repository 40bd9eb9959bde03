import type { Listing } from '../../shared/catalogue.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import type { ServerDetail } from '../../shared/servers.ts'

const mask = (text: string | null) => text && maskSecrets(text)

/** A tool's name stays as it is, since calls and changes refer to it. */
const maskListing = (listing: Listing | null, masksNames = true): Listing | null =>
  listing && {
    ...listing,
    items: listing.items.map(({ name, definition }) => ({
      name: masksNames ? maskSecrets(name) : name,
      definition: maskSecrets(definition),
    })),
  }

export const masked = ({ source, catalogue, changes }: ServerDetail): ServerDetail => ({
  source,
  catalogue: {
    ...catalogue,
    instructions: mask(catalogue.instructions),
    capabilities: mask(catalogue.capabilities),
    tools: maskListing(catalogue.tools, false),
    resources: maskListing(catalogue.resources),
    resourceTemplates: maskListing(catalogue.resourceTemplates),
    prompts: maskListing(catalogue.prompts),
  },
  changes: changes.map((change) => ({ ...change, before: mask(change.before), after: mask(change.after) })),
})
